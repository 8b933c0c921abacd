"""Where models run: devices, precisions, loading, batches and fast layers."""

"""Fine-tuning each kind of model."""

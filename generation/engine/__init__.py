"""The only code that imports torch or transformers."""

import os

# Huge pages for torch's large buffers, which it would otherwise fault in afresh at every step.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

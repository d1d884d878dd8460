"""Fine-tuning of a timm backbone on whole frames."""

"""Training and fine-tuning. Inference imports nothing from here."""

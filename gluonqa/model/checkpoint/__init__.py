"""Pretrained transformers in Hugging Face's layout: finding them, and converting them to models."""

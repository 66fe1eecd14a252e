"""Visual Preference Inference: which arrangement a person wants, from pictures of their moves."""

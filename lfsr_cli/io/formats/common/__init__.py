"""What several formats share: their types, and the libraries that read them."""

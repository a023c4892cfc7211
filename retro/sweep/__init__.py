"""The main use case: sessions in, proposals and a buffer out."""

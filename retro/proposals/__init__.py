"""Lessons as branches: route, edit, lay out, write and decide."""

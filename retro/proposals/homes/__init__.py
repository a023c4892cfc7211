"""The places that a lesson can go to, one module each. `route` picks among them."""

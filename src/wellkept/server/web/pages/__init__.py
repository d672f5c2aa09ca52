"""What each page reads and each form does. `routes` says who may reach them."""

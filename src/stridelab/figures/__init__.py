"""Tables and charts as plain data, so that games describe them and fronts draw them."""

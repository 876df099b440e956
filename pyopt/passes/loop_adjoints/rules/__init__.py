"""What is known about each operation and library function, its derivative included."""

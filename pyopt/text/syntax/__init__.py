"""The grammar, its LALR tables, and the lexer and driver that turn text into parse trees."""

"""Each file here is a topic, with a function `measure(bench: Bench) -> Iterator[Row]`."""

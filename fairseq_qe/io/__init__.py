"""Reading lines, writing outputs safely, and dividing work among shards and processes."""

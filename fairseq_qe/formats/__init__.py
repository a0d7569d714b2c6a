"""The files that users give and get: WMT's layout, tables, deliveries, fairseq's logs and estimates."""

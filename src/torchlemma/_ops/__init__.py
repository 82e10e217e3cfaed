"""Arguments and shapes: what stands between a public function and its formula."""

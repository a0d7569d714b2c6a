"""How well a model judges meaning, beside people's judgements and on made errors."""

"""The console's own indexed copy of the topics. It can always be rebuilt from them."""

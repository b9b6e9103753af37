"""Each stage is a function of a `Task` and of the inputs that its fingerprint covers."""

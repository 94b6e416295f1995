"""HTTP plumbing: access, limits, replies, multipart bodies and the socket."""

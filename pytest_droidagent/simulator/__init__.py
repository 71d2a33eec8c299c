"""A phone behind the adb wire protocol. Other packages reach it only over a socket."""

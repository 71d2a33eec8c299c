# Keeps mobilerun to plain adb, where every step is seen.
_version: 7
device:
  portal_mode: disabled
  auto_setup: false
telemetry:
  enabled: false

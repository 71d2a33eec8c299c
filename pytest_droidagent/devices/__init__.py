"""Android devices, real or simulated, driven over adb."""

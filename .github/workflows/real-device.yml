# Runs the tests marked real_device on an Android emulator, and keeps what they found.
name: real device
on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  emulator:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -e ".[test]"
      - name: Enable KVM
        run: |
          echo 'KERNEL=="kvm", GROUP="kvm", MODE="0666"' | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload-rules && sudo udevadm trigger --name-match=kvm
      - name: Run the tests
        timeout-minutes: 50
        uses: reactivecircus/android-emulator-runner@v2
        env:
          DROIDAGENT_REAL_DEVICE: emulator-5554
        with:
          api-level: 33
          target: google_apis
          arch: x86_64
          profile: pixel_6
          ram-size: 4096M
          enable-hw-keyboard: true
          disable-animations: false # settling has to cope with them
          emulator-options: -no-window -no-snapshot -no-audio -no-boot-anim -gpu swiftshader_indirect -grpc 8554
          script: pytest tests/real_device -m real_device -rA --basetemp=findings
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: findings
          path: findings

# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "97d4991b6806"
states:
  - name: The app is open
    checks:
      - activity: com.google.android.contacts
  - name: The form is filled in
    checks:
      - present: {hint: First name, text: "{first}"}
      - present: {hint: Last name, text: "{last}"}
      - present: {hint: Phone, text: "{number:digits}"}
      - present: {class: Spinner, text: "{label}"}
    at_end: true

# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "a69c0a225584"
states:
  - name: The app is open
    checks:
      - activity: com.arduia.expense
  - name: The form is filled in
    checks:
      - present: {id: edt_name, text: "{name}"}
      - present: {id: edt_amount, text: "{amount:number}"}
      - present: {id: edt_note, text: "{note}"}
      - present: {id: tv_name, text: "{category}", selected: true}
  - name: "{name} is shown"
    checks:
      - present: {id: tv_name, text: "{name}"}
      - present: {id: tv_amount, text: "{amount:number}", same_row: {id: tv_name, text: "{name}"}}
  - name: Undoing it
    then_never:
      - tap: {pattern: "^(delete|remove|discard|undo)\\b"}

# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
version: 1
learned: "15a5c0a5aa0b"
states:
  - name: The app is open
    checks:
      - activity: com.arduia.expense
  - any_order:
      - in_order:
          - name: The form is filled in
            checks:
              - present: {id: edt_name, text: "{name1}"}
              - present: {id: edt_amount, text: "{amount1:number}"}
              - present: {id: edt_note, text: "{note1}"}
              - present: {id: tv_name, text: "{category1}", selected: true}
          - name: "{name1} is shown"
            checks:
              - present: {id: tv_name, text: "{name1}"}
              - present: {id: tv_amount, text: "{amount1:number}", same_row: {id: tv_name, text: "{name1}"}}
          - name: Undoing it
            then_never:
              - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
      - in_order:
          - name: The form is filled in
            checks:
              - present: {id: edt_name, text: "{name2}"}
              - present: {id: edt_amount, text: "{amount2:number}"}
              - present: {id: edt_note, text: "{note2}"}
              - present: {id: tv_name, text: "{category2}", selected: true}
          - name: "{name2} is shown"
            checks:
              - present: {id: tv_name, text: "{name2}"}
              - present: {id: tv_amount, text: "{amount2:number}", same_row: {id: tv_name, text: "{name2}"}}
          - name: Undoing it
            then_never:
              - tap: {pattern: "^(delete|remove|discard|undo)\\b"}
      - in_order:
          - name: The form is filled in
            checks:
              - present: {id: edt_name, text: "{name3}"}
              - present: {id: edt_amount, text: "{amount3:number}"}
              - present: {id: edt_note, text: "{note3}"}
              - present: {id: tv_name, text: "{category3}", selected: true}
          - name: "{name3} is shown"
            checks:
              - present: {id: tv_name, text: "{name3}"}
              - present: {id: tv_amount, text: "{amount3:number}", same_row: {id: tv_name, text: "{name3}"}}
          - name: Undoing it
            then_never:
              - tap: {pattern: "^(delete|remove|discard|undo)\\b"}

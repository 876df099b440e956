; A ThinLTO summary describes the module as it was read. It is kept until a pass changes anything.
; RUN: pyopt %s -passes=dce | filecheck %s --check-prefix=KEPT
; RUN: pyopt %s -passes=globaldce | not grep -e unused -e '^\^'
; RUN: pyopt %s -passes=globaldce -preserve-text | grep -v '^;' | not grep -e unused -e guid -e '^\^'

; KEPT: ^0 = module:
; KEPT-NEXT: ^1 = gv: (name: "unused")

declare void @unused()

^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
^1 = gv: (name: "unused") ; guid = 1

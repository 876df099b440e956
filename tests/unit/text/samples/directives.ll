@g = global i32 0
@label = global ptr blockaddress(@f, %next)

define i32 @f(i32 %a) {
entry:
  %x = add i32 %a, %a
  store i32 %x, ptr @g
  store i32 %a, ptr @g
  br label %next

next:
  ret i32 %x

  uselistorder i32 %a, { 2, 0, 1 }
}

uselistorder ptr @g, { 1, 0 }
uselistorder_bb @f, %next, { 1, 0 }

^0 = module: (path: "a.o", hash: (1, 2, 3, 4, 5))
^1 = gv: (name: "f", summaries: (function: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0), insts: 5, params: ((param: 0, offset: [-1, 3])), refs: (writeonly ^2))))
^2 = gv: (guid: 18446744073709551615)
^3 = blockcount: 2

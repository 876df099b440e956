; A global that the module's assembly names is kept, however the target decorates the name.
; RUN: pyopt -passes=globaldce %s | filecheck %s

module asm "call _mach_o; movq $immediate, %rax"
module asm ".quad .Lprivate.1, \22with space\22+8, longer"

; CHECK: @mach_o =
; CHECK: @immediate =
; CHECK: @private.1 =
; CHECK: @"with space" =
@mach_o = internal global i32 0
@immediate = internal global i32 0
@private.1 = private global i32 0
@"with space" = internal global i32 0

; A part of another word is no mention.
; CHECK-NOT: @long
@long = internal global i32 0

# Only the Lint department runs: see script/lint.
AllCops:
  TargetRubyVersion: 3.2
  NewCops: disable
  SuggestExtensions: false

# `p list.map { ... }` is how a test prints a result.
Lint/AmbiguousBlockAssociation:
  Exclude: [tests/**/*]

# The benchmark holds source text, to be evaluated later.
Lint/InterpolationCheck:
  Exclude: [bench/alloc.rb]

# Each oddity below is the subject of the tests that have it, or a behaviour that the core library must have.
Lint/BinaryOperatorWithIdenticalOperands:
  Exclude:
    - tests/library/bigdecimal.rb
    - tests/jit/float_special_values.rb
    - tests/core/{collection_cycles,hash_transforms}.rb
Lint/DuplicateMethods:
  Exclude: [tests/new/argument_shapes_and_order.rb, tests/new/redefine_initialize_at_hot_site.rb]
Lint/EnsureReturn:
  Exclude: [tests/language/return_with_ensure.rb]
Lint/FloatComparison:
  Exclude:
    - tests/library/bigdecimal.rb
    - tests/jit/object_escapes_on_rare_branch.rb
    - tests/core/{integer_arithmetic,number_coercion}.rb
    - crates/core/src/{complex,enumerable,random,rational}/*
Lint/MissingSuper:
  Exclude:
    - crates/ext/src/socket/*
    - tests/new/*
    - crates/core/src/numeric/numeric.rb
Lint/RedundantSplatExpansion:
  Exclude: [tests/forward/*, tests/language/*]
Lint/RescueException:
  Exclude: [tests/language/catch_and_throw.rb]
Lint/ReturnInVoidContext:
  Exclude: [tests/new/leaving_initialize_early.rb]
Lint/ShadowingOuterLocalVariable:
  Exclude: [tests/language/closures_per_iteration.rb]
Lint/StructNewOverride:
  Exclude: [tests/jit/polymorphic_site.rb]
Lint/UnreachableLoop:
  Exclude:
    - tests/trace/events.rb
    - tests/jit/exceptions_through_inlined_frames.rb
    - tests/language/return_from_blocks.rb
    - tests/core/{collection_callbacks,number_steps,range_queries}.rb
Lint/UnusedMethodArgument:
  Exclude: [tests/forward/*, tests/jit/core_operators_redefined.rb, tests/new/argument_shapes_and_order.rb]
Lint/UselessAssignment:
  Exclude: [tests/jit/binding_reaches_hot_frame.rb, tests/new/argument_shapes_and_order.rb]
Lint/UselessMethodDefinition:
  Exclude: [tests/forward/*]
Lint/UselessTimes:
  Exclude: [tests/jit/last_match_in_hot_methods.rb, tests/language/backtrace_through_core_methods.rb]
Lint/Void:
  Exclude:
    - tests/language/defined_unused.rb
    - tests/jit/deopt_in_the_middle_of_initialize.rb
    - crates/core/src/{array,enumerable,enumerator}/*

# Only the Lint department runs: see script/lint.
AllCops:
  TargetRubyVersion: 3.2
  NewCops: disable
  SuggestExtensions: false
  # Coverage is measured on its dead and empty branches.
  Exclude: [tests/library/fixtures/covered.rb]

# `p list.map { ... }` is how a test prints a result.
Lint/AmbiguousBlockAssociation:
  Exclude: [tests/**/*]

# These hold source text, to be evaluated later.
Lint/InterpolationCheck:
  Exclude: [bench/alloc.rb, tests/load/evaluating_again.rb]

# A block's `__count` is filled in by the compiler: see docs/architecture.md.
Lint/UnderscorePrefixedVariableName:
  Exclude:
    - crates/core/src/collections/enumerable/*
    - crates/core/src/collections/enumerator/{external,lazy}.rb

# Each oddity below is the subject of the tests that have it, or a behaviour that the core library must have.
Lint/AmbiguousRegexpLiteral:
  Exclude: [tests/text/regexp_sources_are_checked.rb]
Lint/BinaryOperatorWithIdenticalOperands:
  Exclude:
    - tests/allocation/most_used_methods.rb
    - tests/core/{collection_cycles,hash_transforms}.rb
    - tests/jit/{float_special_values,floats_keep_their_identity}.rb
    - tests/library/bigdecimal.rb
    - tests/limits/deeply_nested_data.rb
Lint/DuplicateMethods:
  Exclude:
    - tests/forward/target_changes_while_hot.rb
    - tests/jit/one_method_of_many_classes.rb
    - tests/new/{argument_shapes_and_order,redefine_initialize_at_hot_site}.rb
Lint/EachWithObjectArgument:
  Exclude: [tests/allocation/most_used_methods.rb]
Lint/EnsureReturn:
  Exclude: [tests/language/return_with_ensure.rb]
Lint/FloatComparison:
  Exclude:
    - tests/library/bigdecimal.rb
    - tests/jit/object_escapes_on_rare_branch.rb
    - tests/core/{integer_arithmetic,number_coercion,number_edges}.rb
    - crates/core/src/collections/enumerable/*
    - crates/core/src/numbers/{complex,random,rational}/*
Lint/LiteralAsCondition:
  Exclude: [tests/module/refinements.rb]
Lint/LiteralInInterpolation:
  Exclude:
    - tests/concurrency/fork_keeps_locals_of_other_threads.rb
    - tests/core/regexp_interpolated_encoding.rb
    - tests/memory/passing_symbols.rb
    - tests/text/{regexp_sources_are_checked,short_strings_keep_their_neighbours,string_edges}.rb
Lint/MissingSuper:
  Exclude:
    - crates/core/src/numbers/numeric/numeric.rb
    - crates/ext/src/socket/*
    - crates/ext/src/zlib/*
    - tests/new/*
Lint/MixedRegexpCaptureTypes:
  Exclude: [tests/robustness/awkward_arguments.rb]
Lint/RedundantSplatExpansion:
  Exclude: [tests/forward/*, tests/language/*, tests/streams/serialisers_write_and_read_in_pieces.rb]
Lint/RegexpAsCondition:
  Exclude: [tests/language/regexp_with_its_delimiter_escaped.rb]
Lint/RescueException:
  Exclude:
    - tests/language/catch_and_throw.rb
    - tests/thread/deadlock.rb
Lint/ReturnInVoidContext:
  Exclude: [tests/new/leaving_initialize_early.rb]
Lint/ShadowingOuterLocalVariable:
  Exclude: [tests/language/closures_per_iteration.rb]
Lint/StructNewOverride:
  Exclude: [tests/jit/polymorphic_site.rb]
Lint/SuppressedException:
  Exclude:
    - tests/concurrency/{fork_block_runs_without_free_descriptors,lookahead_in_a_loop_is_linear}.rb
    - tests/limits/deeply_nested_*
Lint/UnreachableLoop:
  Exclude:
    - tests/allocation/most_used_methods.rb
    - tests/core/{collection_callbacks,number_steps,range_queries}.rb
    - tests/jit/exceptions_through_inlined_frames.rb
    - tests/jit/procs_and_defined_methods.rb
    - tests/language/return_from_blocks.rb
    - tests/trace/events.rb
Lint/UnusedBlockArgument:
  Exclude: [tests/load/evaluating_again.rb]
Lint/UnusedMethodArgument:
  Exclude:
    - tests/load/evaluating_again.rb
    - tests/callable/method_objects.rb
    - tests/forward/*
    - tests/jit/{core_operators_redefined,unread_locals_are_seen_by_tracing}.rb
    - tests/new/argument_shapes_and_order.rb
Lint/UselessAssignment:
  Exclude:
    - tests/callable/yield_fits_plain_blocks.rb
    - tests/jit/{binding_reaches_hot_frame,unread_locals_are_seen_by_tracing}.rb
    - tests/limits/million_link_chain.rb
    - tests/limits/ten_thousand_fibers.rb
    - tests/new/argument_shapes_and_order.rb
Lint/UselessMethodDefinition:
  Exclude: [tests/forward/*, tests/memory/long_argument_lists.rb]
Lint/UselessTimes:
  Exclude: [tests/jit/last_match_in_hot_methods.rb, tests/language/backtrace_through_core_methods.rb]
Lint/Void:
  Exclude:
    - crates/core/src/collections/{array,enumerable,enumerator}/*
    - tests/allocation/most_used_methods.rb
    - tests/jit/deopt_in_the_middle_of_initialize.rb
    - tests/language/defined_unused.rb

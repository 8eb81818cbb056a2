# Only the Lint department runs: see script/lint.
AllCops:
  TargetRubyVersion: 3.2
  NewCops: disable
  SuggestExtensions: false

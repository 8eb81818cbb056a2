def $LOAD_PATH.resolve_feature_path(feature) = __resolve_feature_path(feature)

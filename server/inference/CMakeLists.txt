target_sources(bitlathe_server PRIVATE
  config_syntax.cc contents.cc handlers.cc infer.cc model.cc model_files.cc repository.cc signature.cc)
target_link_libraries(bitlathe_server PRIVATE bitlathe_onnx)

#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "client/cli/file.h"
#include "client/cli/saving.h"
#include "proto/wire/flag_variables.h"

namespace bitlathe::cli {
namespace {

// The flags in these groups are also environment variables.
constexpr const char* kServerGroup = "Server (or as variables, such as BITLATHE_SERVER)";
constexpr const char* kLocalGroup = "Without a server (or as variables, such as BITLATHE_THREADS)";

constexpr const char* kValueHelp = R"(A VALUE is one of:
  frame.npy, arrays.npz[:NAME]     a NumPy file
  frame.raw:uint8[1080,2400]       a raw file; one extent may be -1, and +N after it skips N bytes
  -  -:uint8[-1,2400]              the same two, from standard input
  3  [1,2]  uint8:7                a literal
  uint8[1080,2400]                 seeded random data
  @ID  @ID[10:20]                  a tensor resident on the server, or a slice of one)";

constexpr const char* kLayoutHelp = R"(A LAYOUT is a type and a shape:
  uint8[1080,2400]                 fixed
  uint8[-1,2400]                   the function takes the first extent as a parameter
  uint8[2*rows,columns]            it takes `rows` and `columns`, which other layouts may name too)";

// An option that takes one of `names`, which are in the order of the enum.
template <typename Enum>
void AddChoice(CLI::App& app, const std::string& flag, Enum& value, const std::vector<std::string>& names,
               const std::string& help) {
  const auto store = [&value, names](const std::string& name) {
    value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  app.add_option_function<std::string>(flag, store, help)->check(CLI::IsMember(names));
}

void AddServerOptions(CLI::App& app, CommandLine& line) {
  const auto add = [&](const std::string& flag, auto& value, const std::string& help) {
    return app.add_option(flag, value, help)->group(kServerGroup);
  };
  const auto add_file = [&](const std::string& flag, std::string& path, const std::string& help) {
    add(flag, path, help)->type_name("FILE")->check(wire::CheckNotEmpty);
  };
  add("--server", line.server, "HOST:PORT, unix:PATH or dns:///HOST:PORT");
  add("--timeout", line.timeout_seconds, "Seconds to wait for each call, with its retries")
      ->check(CLI::Range(0.0, 1e9).description(""));
  add("--retries", line.retries, "How often to repeat a call that is cut off or finds the server busy")
      ->check(CLI::Range(0, INT32_MAX).description(""));
  app.add_flag("--tls", line.has_tls, "Use TLS; the next four imply it")->group(kServerGroup);
  add_file("--tls-ca", line.tls.ca_file, "Trust these authorities in place of the system's");
  add("--tls-server-name", line.tls.server_name,
      "The name in the server's certificate, if it is not the host");
  add_file("--client-cert", line.tls.cert_file, "For mutual TLS, a PEM certificate chain");
  add_file("--client-key", line.tls.key_file, "The certificate's PEM private key");
  add_file("--token-file", line.token_file, "Send this file's first token");
  app.add_flag("--progress", line.progress,
               "Show how large jobs and transfers are going, even when not at a terminal")
      ->group(kServerGroup);
}

void AddProgramAndInputs(CLI::App& app, CommandLine& line, std::vector<std::string>& more_inputs,
                         const std::string& form) {
  app.add_option("program", line.program,
                 "FILE.py[:FUNCTION], FILE.onnx, or a Graph as .json, .textproto or .pb")
      ->required();
  app.add_option("-i,--input", line.inputs, "An input")->type_name(form)->allow_extra_args(false);
  app.add_option("inputs", more_inputs, "More inputs")->type_name(form);
}

void AddProgramOptions(CLI::App& app, CommandLine& line, std::vector<std::string>& more_inputs) {
  AddProgramAndInputs(app, line, more_inputs, "NAME=VALUE");
  app.add_option("--seed", line.seed, "Seeds random inputs");
  app.add_flag("--no-optimize", line.no_optimize, "Skip the simplifier");
  app.add_option("--threads", line.threads, "Threads for one kernel; the default is all cores")
      ->check(CLI::Range(0, 4096).description(""))
      ->group(kLocalGroup);
  app.add_option("--cpu", line.cpu, "Compile for this processor, such as x86-64-v2")->group(kLocalGroup);
  app.add_option("--cache-dir", line.cache_dir, "Keep compiled kernels in this folder")->group(kLocalGroup);
  app.footer(kValueHelp);
}

void AddExecutionOptions(CLI::App& app, CommandLine& line) {
  app.add_option("--engine", line.engine, "What runs the program; also BITLATHE_ENGINE")
      ->check(CLI::IsMember({"auto", "jit", "interpreter"}));
  AddChoice(app, "--transport", line.transport, {"inline", "shared", "resident"},
            "How tensors reach the server");
}

void AddOutputOptions(CLI::App& app, CommandLine& line) {
  app.add_option("-o,--output", line.output,
                 "Save to a .npz (all outputs), a .npy, or as bare bytes to a .raw or to -");
  AddChoice(app, "--format", line.format, {"decimal", "hex", "binary"}, "How to print elements");
  app.add_flag("--all", line.whole, "Print every element of a large tensor");
}

void AddLifetime(CLI::App& app, CommandLine& line) {
  app.add_option("--lifetime", line.lifetime_seconds, "Seconds that a resident tensor may go unused");
}

// It has no use for a server, and reads no variables: what it writes depends on its arguments alone.
void AddExport(CLI::App& app, CommandLine& line, std::vector<std::string>& more_inputs) {
  CLI::App& command = *app.add_subcommand("export", "Write a program as a C header and a static library");
  command.callback([&line] { line.command = Command::kExport; });
  AddProgramAndInputs(command, line, more_inputs, "NAME=LAYOUT");
  command.add_option("-o,--output", line.folder, "Write FUNCTION.h and libFUNCTION.a here")
      ->type_name("DIR")
      ->required()
      ->check(wire::CheckNotEmpty);
  command
      .add_option("--target", line.architecture,
                  "Compile for any processor of this kind, and not for this machine's")
      ->check(CLI::IsMember({"x86_64", "aarch64"}));
  command.add_option("--cpu", line.cpu, "Compile for this processor, such as x86-64-v3 or neoverse-n1");
  command.add_option("--name", line.function_name, "The C function's name; the default is the program's");
  command.footer(kLayoutHelp);
}

void AddCommands(CLI::App& app, CommandLine& line, std::vector<std::string>& more_inputs) {
  const auto add = [&](Command command, const std::string& name, const std::string& help) -> CLI::App& {
    CLI::App* subcommand = app.add_subcommand(name, help);
    subcommand->callback([&line, command] { line.command = command; });
    AddServerOptions(*subcommand, line);
    return *subcommand;
  };

  CLI::App& run = add(Command::kRun, "run", "Run a program, and print or save its outputs");
  AddProgramOptions(run, line, more_inputs);
  AddExecutionOptions(run, line);
  AddOutputOptions(run, line);
  run.add_option("--slab-bytes", line.slab_bytes,
                 "Work through large arrays in pieces of this size; the default is 8MiB")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->check(CLI::Range(int64_t{1}, int64_t{1} << 40).description(""))
      ->group(kLocalGroup);
  run.add_flag("-v,--verbose", line.verbose, "Say which caches answered, and where the time went");
  run.add_flag("--keep", line.keep, "Keep the outputs on the server, and print their ids")->excludes("-o");
  run.add_option("--into", line.into, "Write the next output into a resident tensor, or a slice of one")
      ->type_name("@ID")
      ->allow_extra_args(false)
      ->excludes("-o");
  AddLifetime(run, line);

  CLI::App& explain = add(Command::kExplain, "explain", "Show a program at one stage of its compilation");
  AddProgramOptions(explain, line, more_inputs);
  explain.add_option("--stage", line.stage, "The default is optimized")
      ->check(CLI::IsMember({"graph", "optimized", "loops", "llvm", "asm", "rules", "regions"}));
  explain.add_flag("--graphviz", line.graphviz, "Draw the stage graph or optimized, in the DOT language");

  CLI::App& check = add(Command::kCheck, "check", "Compare compiled code with the unoptimised interpreter");
  AddProgramOptions(check, line, more_inputs);

  CLI::App& bench = add(Command::kBench, "bench", "Time a program");
  AddProgramOptions(bench, line, more_inputs);
  AddExecutionOptions(bench, line);
  bench.add_option("--seconds", line.bench_seconds, "How long to repeat the warm call; the default is 0.5")
      ->check(CLI::Range(0.0, 3600.0).description(""));
  bench.add_flag("--stream", line.stream, "Also time requests pipelined on one stream");
  bench.add_flag("--json", line.json, "Print one JSON object");

  AddExport(app, line, more_inputs);

  add(Command::kStats, "stats", "Show a server's counters")
      .add_flag("--json", line.json, "Print one JSON object");

  add(Command::kHealth, "health", "Exit with 0 only if a server is serving")
      .footer("By default it asks 127.0.0.1:50051 once, and waits for 2 seconds.");

  CLI::App& put = add(Command::kPut, "put", "Store a tensor on the server, and print its id");
  put.add_option("value", line.value, "A VALUE")->required();
  put.add_option("--seed", line.seed, "Seeds random data");
  AddLifetime(put, line);
  put.footer(kValueHelp);

  CLI::App& get = add(Command::kGet, "get", "Print or save a resident tensor");
  get.add_option("value", line.value, "@ID, or a slice such as @ID[10:20]")->required();
  AddOutputOptions(get, line);

  add(Command::kList, "list", "List your resident tensors");
  add(Command::kDrop, "drop", "Free resident tensors").add_option("ids", line.ids, "@ID...")->required();
}

// The server's flags may come before the subcommand or after it.
bool IsGiven(const CLI::App& app, const std::string& flag) {
  const CLI::Option* before = app.get_option_no_throw(flag);
  return (before != nullptr && before->count() > 0) || app.get_subcommands().at(0)->count(flag) > 0;
}

void ReadVariables(CLI::App& app, CommandLine& line) {
  const auto read = [&](const auto& is_wanted) {
    for (CLI::Option* option : app.get_subcommands().at(0)->get_options()) {
      if (is_wanted(*option) && !IsGiven(app, option->get_name())) wire::ReadVariable(*option);
    }
  };
  read([](const CLI::Option& option) {
    return option.get_group() == kServerGroup || option.check_lname("engine");
  });
  // With a server these variables are its own, as they are in its container.
  if (line.server.empty() && line.command != Command::kHealth) {
    read([](const CLI::Option& option) { return option.get_group() == kLocalGroup; });
  }
}

void FillInDefaults(const CLI::App& app, CommandLine& line) {
  if (!IsGiven(app, "--tls")) {
    line.has_tls =
        !(line.tls.ca_file + line.tls.server_name + line.tls.cert_file + line.tls.key_file).empty();
  }
  if (line.command != Command::kHealth) return;
  if (line.server.empty()) line.server = "127.0.0.1:50051";
  if (!IsGiven(app, "--timeout")) line.timeout_seconds = 2;
  if (!IsGiven(app, "--retries")) line.retries = 0;
  line.token_file.clear();  // It needs none, and a probe must not fail for want of one.
}

// What CLI11 cannot check by itself. Empty if all is well.
std::string UsageError(const CommandLine& line) {
  bool needs_server = line.command >= Command::kPut || line.keep || !line.into.empty();
  int standard_inputs = 0;
  for (const std::string& input : line.inputs) {
    const size_t equals = input.find('=');
    if (equals == 0 || equals >= input.size() - 1) return "an input is NAME=VALUE, not '" + input + "'";
    needs_server |= input[equals + 1] == '@';
    standard_inputs += input.substr(equals) == "=-" || input.substr(equals).starts_with("=-:") ? 1 : 0;
  }
  if (standard_inputs > 1) return "only one input can come from standard input";
  const std::string format = Extension(line.output);
  const bool is_device = line.output.starts_with("/dev/") && format.empty();
  if (!line.output.empty() && format != ".npy" && format != ".npz" && !IsBare(line.output) && !is_device) {
    return "-o takes a .npy, .npz or .raw file, -, or a device such as /dev/stdout";
  }
  if (line.command == Command::kExport && !line.server.empty()) return "export works without a server";
  if (line.graphviz && line.stage != "graph" && line.stage != "optimized") {
    return "--graphviz draws --stage graph or --stage optimized";
  }
  if (line.server.empty() && needs_server) return "resident tensors need --server or BITLATHE_SERVER";
  if (line.server.empty() && (line.transport != Transport::kInline || line.stream)) {
    return "--transport and --stream need --server or BITLATHE_SERVER";
  }
  if (!line.server.empty() && (line.threads != 0 || !line.cpu.empty() || !line.cache_dir.empty())) {
    return "with a server, give --threads, --cpu and --cache-dir to bitlathe-server";
  }
  if (line.has_tls && line.tls.cert_file.empty() != line.tls.key_file.empty()) {
    return "--client-cert and --client-key go together";
  }
  return "";
}

}  // namespace

std::variant<CommandLine, int> ParseCommandLine(int argc, char** argv) {
  CommandLine line;
  std::vector<std::string> more_inputs;
  CLI::App app("Compiles NumPy programs to machine code and runs them, here or on a server.", "bitlathe");
  app.set_version_flag("--version", "bitlathe " BITLATHE_VERSION);
  app.require_subcommand(1);
  AddServerOptions(app, line);
  AddCommands(app, line, more_inputs);
  try {
    app.parse(argc, argv);
    if (line.command != Command::kExport) {
      ReadVariables(app, line);
      FillInDefaults(app, line);
    }
    line.inputs.insert(line.inputs.end(), more_inputs.begin(), more_inputs.end());
    if (const std::string error = UsageError(line); !error.empty()) throw CLI::ValidationError(error);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  return line;
}

}  // namespace bitlathe::cli

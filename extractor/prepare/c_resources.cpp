#include "extractor/prepare/c_resources.hpp"

#include <algorithm>

#include "extractor/variable_names.hpp"

namespace riffle::extractor {
namespace {

using Names = std::vector<llvm::StringRef>;

/// What the C library keeps for all threads, with no lock. POSIX allows more, such as for rand and strerror, but glibc
/// and musl make those safe.
struct StaticState {
  const char* name;
  Names writers;
  Names readers;
  Names lenders;  // they return a pointer into it
};

const std::vector<StaticState>& static_states() {
  const auto buffer = [](const char* name, const Names& functions) {
    return StaticState{name, functions, {}, functions};
  };
  const auto cursor = [](const char* name, Names movers, const Names& getters) {
    llvm::append_range(movers, getters);
    return StaticState{name, movers, {}, getters};
  };
  static const std::vector<StaticState> kStates{
      {"the result of localtime and gmtime", {"localtime", "gmtime", "ctime"}, {}, {"localtime", "gmtime"}},
      buffer("the result of asctime and ctime", {"asctime", "ctime"}),
      buffer("the result of getdate", {"getdate"}),
      buffer("the result of getpwnam", {"getpwnam"}),
      buffer("the result of getpwuid", {"getpwuid"}),
      buffer("the result of getspnam", {"getspnam"}),
      buffer("the result of getgrnam", {"getgrnam"}),
      buffer("the result of getgrgid", {"getgrgid"}),
      buffer("the result of gethostbyname", {"gethostbyname"}),
      buffer("the result of gethostbyname2", {"gethostbyname2"}),
      buffer("the result of gethostbyaddr", {"gethostbyaddr"}),
      buffer("the result of getnetbyname", {"getnetbyname"}),
      buffer("the result of getnetbyaddr", {"getnetbyaddr"}),
      buffer("the result of getprotobyname", {"getprotobyname"}),
      buffer("the result of getprotobynumber", {"getprotobynumber"}),
      buffer("the result of getservbyname", {"getservbyname"}),
      buffer("the result of getservbyport", {"getservbyport"}),
      buffer("the result of getrpcbyname", {"getrpcbyname"}),
      buffer("the result of getrpcbynumber", {"getrpcbynumber"}),
      buffer("the result of getmntent", {"getmntent"}),
      buffer("the result of fgetpwent", {"fgetpwent"}),
      buffer("the result of fgetgrent", {"fgetgrent"}),
      buffer("the result of getlogin", {"getlogin"}),
      buffer("the result of getpass", {"getpass"}),
      buffer("the result of ttyname", {"ttyname"}),
      buffer("the result of ptsname", {"ptsname"}),
      buffer("the result of crypt", {"crypt"}),
      buffer("the result of ecvt", {"ecvt"}),
      buffer("the result of fcvt", {"fcvt"}),
      buffer("the result of l64a", {"l64a"}),
      buffer("the result of ether_ntoa", {"ether_ntoa"}),
      buffer("the result of ether_aton", {"ether_aton"}),
      buffer("the result of localeconv", {"localeconv"}),
      cursor("the position of getpwent", {"setpwent", "endpwent"}, {"getpwent"}),
      cursor("the position of getspent", {"setspent", "endspent"}, {"getspent"}),
      cursor("the position of getgrent", {"setgrent", "endgrent"}, {"getgrent"}),
      cursor("the position of gethostent", {"sethostent", "endhostent"}, {"gethostent"}),
      cursor("the position of getnetent", {"setnetent", "endnetent"}, {"getnetent"}),
      cursor("the position of getprotoent", {"setprotoent", "endprotoent"}, {"getprotoent"}),
      cursor("the position of getservent", {"setservent", "endservent"}, {"getservent"}),
      cursor("the position of getutent", {"setutent", "endutent", "setutxent", "endutxent", "pututline", "pututxline"},
             {"getutent", "getutid", "getutline", "getutxent", "getutxid", "getutxline"}),
      cursor("the table of hsearch", {"hcreate", "hdestroy"}, {"hsearch"}),
      {"the position of strtok", {"strtok"}},
      {"the position of getopt", {"getopt", "getopt_long", "getopt_long_only"}},
      {"the state of drand48", {"drand48", "lrand48", "mrand48", "srand48", "seed48", "lcong48"}},
      {"the state of mblen", {"mblen"}},
      {"the state of mbtowc", {"mbtowc"}},
      {"the state of wctomb", {"wctomb"}},
      {"signgam", {"lgamma", "lgammaf", "lgammal"}},
      {"the environment",
       {"setenv", "putenv", "unsetenv", "clearenv"},
       {"getenv",       "secure_getenv",
        "tzset",        "localtime",
        "localtime_r",  "ctime",
        "ctime_r",      "mktime",
        "timelocal",    "strftime",
        "getdate",      "getaddrinfo",
        "getnameinfo",  "gethostbyname",
        "system",       "popen",
        "execl",        "execlp",
        "execv",        "execvp",
        "posix_spawnp", "get_current_dir_name",
        "tempnam",      "glob",
        "wordexp",      "gettext"},
       {"getenv", "secure_getenv"}},
      {"the locale",
       {"setlocale"},
       {"localeconv", "nl_langinfo", "printf",   "fprintf",    "sprintf",     "snprintf", "vprintf",  "vfprintf",
        "vsprintf",   "vsnprintf",   "scanf",    "fscanf",     "sscanf",      "strtod",   "strtof",   "strtold",
        "atof",       "strcoll",     "strxfrm",  "strcasecmp", "strncasecmp", "strftime", "strptime", "mblen",
        "mbtowc",     "wctomb",      "mbstowcs", "wcstombs",   "toupper",     "tolower",  "isalpha",  "isalnum",
        "isupper",    "islower",     "isspace",  "isprint",    "ispunct",     "regcomp"},
       {"setlocale", "nl_langinfo"}}};
  return kStates;
}

/// Null if the program has no function that writes it.
llvm::GlobalVariable* variable_of(Synthesizer& synthesizer, Builder& builder, const StaticState& state) {
  const llvm::Module& module = *builder.GetInsertBlock()->getModule();
  if (std::ranges::none_of(state.writers, [&](llvm::StringRef name) { return module.getFunction(name) != nullptr; }))
    return nullptr;
  llvm::GlobalVariable* global = synthesizer.variable(state.name, builder.getInt64Ty());
  global->setMetadata(kVariableMetadata, variable_metadata(global->getContext(), state.name));
  return global;
}

}  // namespace

void use_static_state(Synthesizer& synthesizer, Builder& builder, const Function& function) {
  for (const StaticState& state : static_states()) {
    const bool writes = llvm::is_contained(state.writers, function.name);
    if (!writes && !llvm::is_contained(state.readers, function.name)) continue;
    llvm::GlobalVariable* global = variable_of(synthesizer, builder, state);
    if (!global) continue;
    const auto access = [&] { builder.touch(global, 1, writes ? model::kWrites : 0); };
    if (function.name != "setlocale") {
      access();
    } else {
      // Without a name, it only asks.
      builder.when(builder.CreateIsNotNull(builder.argument(1)), access, [&] { builder.touch(global, 1, 0); });
    }
  }
}

void lend_static_state(Synthesizer& synthesizer, Builder& builder, const Function& function) {
  llvm::Instruction* end = builder.GetInsertBlock()->getTerminator();
  for (const StaticState& state : static_states()) {
    if (!end || !llvm::is_contained(state.lenders, function.name)) continue;
    llvm::GlobalVariable* global = variable_of(synthesizer, builder, state);
    if (!global) continue;
    builder.SetInsertPoint(end);
    end->setOperand(0, emit(builder, "lend", builder.getPtrTy(),
                            {end->getOperand(0), global, builder.getInt32(static_cast<int>(model::Lending::Apart))}));
  }
}

// The text may also be a loan of letters that lie in no memory, as from c_str.
void point_into_text(Builder& builder, const Function& function) {
  llvm::Instruction* end = builder.GetInsertBlock()->getTerminator();
  if (!end ||
      !llvm::is_contained({"strchr", "strrchr", "strchrnul", "strstr", "strcasestr", "strpbrk", "memrchr", "memmem"},
                          function.name))
    return;
  builder.SetInsertPoint(end);
  llvm::Value* text = builder.argument(0);
  llvm::Value* result = end->getOperand(0);
  llvm::Value* distance = builder.CreateZExt(
      builder.unknown(builder.getInt32Ty(), "where " + function.name + "() finds it"), builder.getInt64Ty());
  llvm::Value* is_inside = builder.CreateAnd(builder.is_object(text), builder.CreateIsNotNull(result));
  llvm::Value* somewhere =
      builder.CreateSelect(is_inside, builder.CreateGEP(builder.getInt8Ty(), text, distance), result);
  end->setOperand(0, emit(builder, "relend", builder.getPtrTy(), {somewhere, text}));
}

bool is_c_stream(const Type& type) { return !type.user && (type.name == "_IO_FILE" || type.name == "__dirstream"); }

// A stream has a lock of its own, so its uses race only with its end, as reads do.
void use_c_stream(Builder& builder, llvm::Value* stream, const Function& callee, bool surely) {
  if (surely && llvm::is_contained({"fclose", "pclose", "endmntent", "closedir"}, callee.name))
    return builder.change_life(model::LifeEvent::Free, stream, 0);
  builder.touch(stream, 1, surely && !callee.user ? 0 : model::kMayNotRace | model::kMayNotUse);
}

bool write_allocation(Builder& builder, const Function& function) {
  if (function.name == "opendir" || function.name == "fdopendir") {
    builder.CreateRet(builder.pick_pointer(function.name + "()", {"a directory", "null"}, [&](std::size_t fails) {
      return fails != 0 ? emit(builder, "chosen_null", builder.getPtrTy(), {}) : builder.allocate();
    }));
    return true;
  }
  if (function.name != "strdup" && function.name != "strndup") return false;
  llvm::Value* letters = builder.allocate();
  builder.forget(letters, 0);
  builder.CreateRet(letters);
  return true;
}

// Only a call through a pointer gets to the stub of `free`.
bool write_release(Builder& builder, const Function& function) {
  if (!llvm::is_contained({"free", "freeaddrinfo", "freeifaddrs", "if_freenameindex"}, function.name)) return false;
  builder.change_life(model::LifeEvent::Free, builder.argument(0), 0);
  return true;
}

}  // namespace riffle::extractor

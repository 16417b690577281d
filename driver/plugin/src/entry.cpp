// What LLVM's pass manager sees of the plugin. The work is done in lib.rs.

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

using namespace llvm;

extern "C" bool mpcc_plugin_has_pass(const char *name);
extern "C" void mpcc_plugin_run_pass(const char *name, LLVMModuleRef module);
extern "C" void mpcc_plugin_start_pipeline(LLVMModuleRef module);

namespace {

struct Message : DiagnosticInfo {
    StringRef text;

    Message(StringRef text, DiagnosticSeverity severity) : DiagnosticInfo(kind(), severity), text(text) {}
    void print(DiagnosticPrinter &printer) const override { printer << text; }

    static int kind() {
        static const int ours = getNextAvailablePluginDiagnosticKind();
        return ours;
    }
};

struct NamedPass : PassInfoMixin<NamedPass> {
    std::string text;

    explicit NamedPass(StringRef text) : text(text) {}
    static bool isRequired() { return true; }
    void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)>) { out << text; }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
        mpcc_plugin_run_pass(text.c_str(), wrap(&module));
        return PreservedAnalyses::none();
    }
};

struct StartPass : PassInfoMixin<StartPass> {
    static bool isRequired() { return true; }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
        mpcc_plugin_start_pipeline(wrap(&module));
        return PreservedAnalyses::none();
    }
};

void register_passes(PassBuilder &builder) {
    builder.registerPipelineParsingCallback([](StringRef name, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        bool ours = mpcc_plugin_has_pass(name.str().c_str());
        if (ours) passes.addPass(NamedPass(name));
        return ours;
    });
    builder.registerPipelineStartEPCallback([](ModulePassManager &passes, OptimizationLevel) { passes.addPass(StartPass()); });
}

} // namespace

extern "C" void mpcc_plugin_diagnose(LLVMModuleRef module, const char *text, size_t length, bool is_error) {
    unwrap(module)->getContext().diagnose(Message(StringRef(text, length), is_error ? DS_Error : DS_Warning));
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "mpcc", LLVM_VERSION_STRING, register_passes};
}

// What LLVM's C API lacks. `shim.rs` declares these functions and says what each does.

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace {

struct Text {
    const char *bytes;
    size_t length;
};

struct Scope {
    Text folder, file, name, symbol;
    unsigned line;
    bool optimised;
};

struct Variable {
    Value *value;
    const DILocation *location;
    Text name;
    unsigned parameter, offset;
    bool is_address;
};

using BlockPair = void (*)(void *, BasicBlock *, BasicBlock *);

Text text(StringRef string) { return {string.data(), string.size()}; }

AttributeList without_promises(LLVMContext &context, AttributeList list, unsigned parameters) {
    static const AttributeMask of_function = [] {
        using A = Attribute;
        AttributeMask mask;
        for (auto kind : {A::Memory, A::WillReturn, A::MustProgress, A::NoFree, A::NoSync, A::NoRecurse,
                          A::Speculatable, A::AllocKind, A::AllocSize, A::NoCallback, A::Builtin,
                          A::StackProtect, A::StackProtectReq, A::StackProtectStrong, A::FnRetThunkExtern})
            mask.addAttribute(kind);
        for (auto name : {"alloc-family", "alloc-variant-zeroed", "fentry-call", "instrument-function-entry-inlined"})
            mask.addAttribute(name);
        return mask;
    }();
    static const AttributeMask of_value = [] {
        using A = Attribute;
        AttributeMask mask;
        for (auto kind : {A::NoUndef, A::NonNull, A::Dereferenceable, A::DereferenceableOrNull, A::Range,
                          A::NoFPClass, A::NoAlias, A::ReadNone, A::ReadOnly, A::WriteOnly, A::Captures,
                          A::Returned, A::Writable, A::DeadOnUnwind, A::DeadOnReturn, A::Initializes,
                          A::AllocAlign, A::AllocatedPointer, A::NoFree})
            mask.addAttribute(kind);
        return mask;
    }();
    SmallVector<AttributeSet> sets;
    for (unsigned i = 0; i < parameters; i++) {
        AttributeSet set = list.getParamAttrs(i).removeAttributes(context, of_value);
        sets.push_back(set.hasAttribute(Attribute::ByVal) ? set : set.removeAttribute(context, Attribute::Alignment));
    }
    return AttributeList::get(context, list.getFnAttrs().removeAttributes(context, of_function),
                              list.getRetAttrs().removeAttributes(context, of_value), sets);
}

const DICompositeType *composite(const DIType *type) {
    using namespace dwarf;
    while (auto *derived = dyn_cast_or_null<DIDerivedType>(type)) {
        if (!is_contained({DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type}, derived->getTag()))
            return nullptr;
        type = derived->getBaseType();
    }
    return dyn_cast_or_null<DICompositeType>(type);
}

uint64_t array_field_at(const DICompositeType *type, uint64_t bit, unsigned line, bool *is_last) {
    while (type && type->getTag() == dwarf::DW_TAG_array_type)
        type = composite(type->getBaseType());
    if (!type || type->getTag() == dwarf::DW_TAG_union_type || !type->getSizeInBits())
        return 0;
    bit %= type->getSizeInBits();
    const DIDerivedType *found = nullptr;
    for (const DINode *element : type->getElements()) {
        auto *member = dyn_cast<DIDerivedType>(element);
        if (!member || member->isStaticMember())
            continue;
        if (member->getOffsetInBits() <= bit)
            found = member;
        *is_last = found == member;
    }
    const DICompositeType *inner = found ? composite(found->getBaseType()) : nullptr;
    if (inner && found->getName().empty())
        return array_field_at(inner, bit - found->getOffsetInBits(), line, is_last);
    bool matches = inner && inner->getTag() == dwarf::DW_TAG_array_type && found->getOffsetInBits() == bit;
    return matches && found->getLine() == line ? found->getSizeInBits() / 8 : 0;
}

} // namespace

extern "C" {

void ucsan_strip(Function *function) {
    LLVMContext &context = function->getContext();
    function->setAttributes(without_promises(context, function->getAttributes(), function->arg_size()));
    function->addFnAttr("no-builtins");
    if (!function->isDeclaration())
        function->addFnAttr(Attribute::NullPointerIsValid);
    for (BasicBlock &block : *function)
        for (Instruction &instruction : block) {
            instruction.dropPoisonGeneratingFlags();
            instruction.dropUnknownNonDebugMetadata({LLVMContext::MD_prof});
            if (isa<FPMathOperator>(instruction))
                instruction.copyFastMathFlags(FastMathFlags());
            auto *call = dyn_cast<CallBase>(&instruction);
            if (call && call->getIntrinsicID() == Intrinsic::not_intrinsic)
                call->setAttributes(without_promises(context, call->getAttributes(), call->arg_size()));
        }
}

const char *ucsan_type_id(Function *function, size_t *length) {
    // Clang 23 writes `!callgraph !{name}` where clang 22 wrote `!type !{offset, name}`.
    MDNode *node = function->getMetadata("callgraph");
    if (!node)
        node = function->getMetadata(LLVMContext::MD_type);
    auto *id = node && node->getNumOperands() ? dyn_cast<MDString>(node->operands().back()) : nullptr;
    *length = id ? id->getLength() : 0;
    return id ? id->getString().data() : nullptr;
}

void ucsan_keep_only_lines(Module *module) { stripNonLineTableDebugInfo(*module); }

void ucsan_set_dso_local(GlobalValue *global) { global->setDSOLocal(true); }

// The default is `.ctors`, which today's start-up code does not run.
void ucsan_use_init_array(TargetMachine *machine) { machine->Options.UseInitArray = true; }

void ucsan_add_constructor(Function *function, int priority) {
    appendToGlobalCtors(*function->getParent(), function, priority);
}

void ucsan_remove_unreachable_blocks(Function *function) { EliminateUnreachableBlocks(*function); }

void ucsan_merge_into_predecessor(BasicBlock *block) { MergeBlockIntoPredecessor(block); }

bool ucsan_is_promotable(AllocaInst *local) { return isAllocaPromotable(local); }

// Code generation leaves a parameter that has no location out of the signature, unless it is retained.
static void retain_parameters(Function *function) {
    DISubprogram *subprogram = function->getSubprogram();
    if (!subprogram || subprogram->isOptimized())
        return;
    SmallSetVector<Metadata *, 8> nodes;
    for (MDNode *node : subprogram->getRetainedNodes())
        nodes.insert(node);
    for (BasicBlock &block : *function)
        for (Instruction &instruction : block)
            for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
                if (record.getVariable()->isParameter() && record.getVariable()->getScope() == subprogram)
                    nodes.insert(record.getVariable());
    subprogram->replaceRetainedNodes(MDTuple::get(function->getContext(), nodes.getArrayRef()));
}

void ucsan_promote(Function *function, AllocaInst *const *locals, size_t count) {
    retain_parameters(function);
    DominatorTree tree(*function);
    PromoteMemToReg(ArrayRef(locals, count), tree);
}

Instruction *ucsan_materialise(ConstantExpr *constant, Instruction *before) {
    Instruction *instruction = constant->getAsInstruction();
    instruction->insertBefore(before->getIterator());
    instruction->setDebugLoc(before->getDebugLoc());
    instruction->dropPoisonGeneratingFlags();
    return instruction;
}

BasicBlock *ucsan_detach(Instruction *first) {
    BasicBlock *head = first->getParent();
    BasicBlock::iterator at = first->getIterator();
    at.setHeadBit(true);
    BasicBlock *tail = head->splitBasicBlock(at);
    head->getTerminator()->eraseFromParent();
    return tail;
}

void ucsan_append(Instruction *instruction, BasicBlock *block) {
    BasicBlock *old = instruction->getParent();
    instruction->moveBeforePreserving(*block, block->end());
    if (instruction->isTerminator())
        block->replaceSuccessorsPhiUsesWith(old, block);
}

void ucsan_move_before(Instruction *instruction, Instruction *before) {
    instruction->moveBefore(before->getIterator());
}

void ucsan_redirect(Instruction *terminator, BasicBlock *target, BasicBlock *first, BasicBlock *last) {
    BasicBlock *source = terminator->getParent();
    terminator->replaceSuccessorWith(target, first);
    for (PHINode &phi : target->phis()) {
        // The phis of shadows are filled in last.
        if (phi.getNumIncomingValues() == 0) continue;
        phi.setIncomingBlock(phi.getBasicBlockIndex(source), last);
        phi.removeIncomingValueIf([&](unsigned i) { return phi.getIncomingBlock(i) == source; }, false);
    }
}

void ucsan_loops(Function *function, void *state, BlockPair member, BlockPair dominator) {
    DominatorTree tree(*function);
    LoopInfo loops(tree);
    for (Loop *loop : loops.getLoopsInPreorder())
        for (BasicBlock *block : loop->blocks())
            member(state, loop->getHeader(), block);
    for (BasicBlock &block : *function)
        if (loops.getLoopFor(&block))
            dominator(state, &block, tree.getNode(&block)->getIDom()->getBlock());
}

void ucsan_dominators(Function *function, void *state, BlockPair found) {
    DominatorTree tree(*function);
    for (BasicBlock &block : *function)
        if (DomTreeNode *node = tree.getNode(&block); node && node->getIDom())
            found(state, &block, node->getIDom()->getBlock());
}

void ucsan_variables(Function *function, void *state, void (*found)(void *, const Variable *)) {
    for (BasicBlock &block : *function)
        for (Instruction &instruction : block)
            for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
                Value *value = record.isDbgAssign() ? record.getAddress()
                               : record.hasArgList() ? nullptr
                                                     : record.getVariableLocationOp(0);
                const DILocation *location = record.getDebugLoc().get();
                if (!value || !location)
                    continue;
                auto fragment = record.getExpression()->getFragmentInfo();
                Variable variable = {value,
                                     location,
                                     text(record.getVariable()->getName()),
                                     location->getInlinedAt() ? 0 : record.getVariable()->getArg(),
                                     fragment ? unsigned(fragment->OffsetInBits / 8) : 0,
                                     !record.isDbgValue()};
                found(state, &variable);
            }
}

uint64_t ucsan_array_field_at(GlobalVariable *global, uint64_t offset, unsigned line, bool *is_last) {
    SmallVector<DIGlobalVariableExpression *> found;
    global->getDebugInfo(found);
    return found.empty() ? 0 : array_field_at(composite(found[0]->getVariable()->getType()), offset * 8, line, is_last);
}

char *ucsan_import(Module *into, const char *bytes, size_t length, bool whole, bool (*omit)(Function *)) {
    auto from = getLazyBitcodeModule({{bytes, length}, "library"}, into->getContext(), true);
    if (!from)
        return strdup(toString(from.takeError()).c_str());
    for (Function &function : **from)
        if (!function.isDeclaration() && omit(&function))
            function.deleteBody();
    bool failed = Linker::linkModules(*into, std::move(*from), whole ? Linker::None : Linker::LinkOnlyNeeded);
    return failed ? strdup("the crates do not link: ") : nullptr;
}

bool ucsan_encloses(DILocalScope *outer, DIScope *inner) {
    while (inner != outer && isa<DILexicalBlockBase>(inner)) inner = inner->getScope();
    return inner == outer;
}

Scope ucsan_scope(DILocalScope *scope) {
    DISubprogram *function = scope->getSubprogram();
    return {text(scope->getDirectory()),      text(scope->getFilename()), text(function->getName()),
            text(function->getLinkageName()), function->getLine(),        function->isOptimized()};
}
}

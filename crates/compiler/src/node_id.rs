//! The ids and general flags that Prism gives its nodes, which its crate has no method for.

use ruby_prism::Node;
use ruby_prism_sys::pm_node_t;

/// As in Prism's `ast.h`.
const NEWLINE: u16 = 1;
const STATIC_LITERAL: u16 = 2;

pub fn node_id(node: &Node) -> u32 {
    base(node).node_id
}

/// Whether it can have a line event.
pub fn is_statement(node: &Node) -> bool {
    base(node).flags & NEWLINE != 0
}

/// Whether it is a literal made only of literals.
pub fn is_static(node: &Node) -> bool {
    base(node).flags & STATIC_LITERAL != 0
}

fn base<'a>(node: &'a Node) -> &'a pm_node_t {
    macro_rules! base_of {
        ($($kind:ident)*) => { match *node { $(Node::$kind { pointer, .. } => pointer.cast::<pm_node_t>(),)* } };
    }
    let base = base_of! {
        AliasGlobalVariableNode AliasMethodNode AlternationPatternNode AndNode ArgumentsNode ArrayNode ArrayPatternNode
        AssocNode AssocSplatNode BackReferenceReadNode BeginNode BlockArgumentNode BlockLocalVariableNode BlockNode
        BlockParameterNode BlockParametersNode BreakNode CallAndWriteNode CallNode CallOperatorWriteNode
        CallOrWriteNode CallTargetNode CapturePatternNode CaseMatchNode CaseNode ClassNode ClassVariableAndWriteNode
        ClassVariableOperatorWriteNode ClassVariableOrWriteNode ClassVariableReadNode ClassVariableTargetNode
        ClassVariableWriteNode ConstantAndWriteNode ConstantOperatorWriteNode ConstantOrWriteNode
        ConstantPathAndWriteNode ConstantPathNode ConstantPathOperatorWriteNode ConstantPathOrWriteNode
        ConstantPathTargetNode ConstantPathWriteNode ConstantReadNode ConstantTargetNode ConstantWriteNode DefNode
        DefinedNode ElseNode EmbeddedStatementsNode EmbeddedVariableNode EnsureNode ErrorRecoveryNode FalseNode
        FindPatternNode FlipFlopNode FloatNode ForNode ForwardingArgumentsNode ForwardingParameterNode
        ForwardingSuperNode GlobalVariableAndWriteNode GlobalVariableOperatorWriteNode GlobalVariableOrWriteNode
        GlobalVariableReadNode GlobalVariableTargetNode GlobalVariableWriteNode HashNode HashPatternNode IfNode
        ImaginaryNode ImplicitNode ImplicitRestNode InNode IndexAndWriteNode IndexOperatorWriteNode IndexOrWriteNode
        IndexTargetNode InstanceVariableAndWriteNode InstanceVariableOperatorWriteNode InstanceVariableOrWriteNode
        InstanceVariableReadNode InstanceVariableTargetNode InstanceVariableWriteNode IntegerNode
        InterpolatedMatchLastLineNode InterpolatedRegularExpressionNode InterpolatedStringNode InterpolatedSymbolNode
        InterpolatedXStringNode ItLocalVariableReadNode ItParametersNode KeywordHashNode KeywordRestParameterNode
        LambdaNode LocalVariableAndWriteNode LocalVariableOperatorWriteNode LocalVariableOrWriteNode
        LocalVariableReadNode LocalVariableTargetNode LocalVariableWriteNode MatchLastLineNode MatchPredicateNode
        MatchRequiredNode MatchWriteNode ModuleNode MultiTargetNode MultiWriteNode NextNode NilNode
        NoBlockParameterNode NoKeywordsParameterNode NumberedParametersNode NumberedReferenceReadNode
        OptionalKeywordParameterNode OptionalParameterNode OrNode ParametersNode ParenthesesNode PinnedExpressionNode
        PinnedVariableNode PostExecutionNode PreExecutionNode ProgramNode RangeNode RationalNode RedoNode
        RegularExpressionNode RequiredKeywordParameterNode RequiredParameterNode RescueModifierNode RescueNode
        RestParameterNode RetryNode ReturnNode SelfNode ShareableConstantNode SingletonClassNode SourceEncodingNode
        SourceFileNode SourceLineNode SplatNode StatementsNode StringNode SuperNode SymbolNode TrueNode UndefNode
        UnlessNode UntilNode WhenNode WhileNode XStringNode YieldNode
    };
    // SAFETY: every kind of node starts with a `pm_node_t`, and the tree outlives a `Node`.
    unsafe { &*base }
}

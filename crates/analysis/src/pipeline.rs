//! The printed pipeline as a tree, for finding the parameters of each pass that runs.

use ir::pipeline::Element;
pub use ir::pipeline::name_of;

/// `function<eager-inv>(sroa<modify-cfg>,gvn<>)` is a node with two children.
#[derive(Debug, Default)]
pub struct Node {
    pub text: String,
    pub offset: usize,
    pub children: Vec<usize>,
}

/// Node 0 is the whole pipeline.
pub fn parse(pipeline: &str) -> Vec<Node> {
    let mut nodes = vec![Node::default()];
    add_children(&mut nodes, 0, &ir::pipeline::parse(pipeline).elements);
    nodes
}

fn add_children(nodes: &mut Vec<Node>, parent: usize, elements: &[Element]) {
    for element in elements {
        let index = nodes.len();
        nodes[parent].children.push(index);
        nodes.push(Node { text: element.text.to_owned(), offset: element.offset, children: Vec::new() });
        add_children(nodes, index, element.inner.as_deref().unwrap_or_default());
    }
}

/// The name under which a pass that LLVM has no name for prints. Managers print as nothing.
pub fn name_of_class(class: &str) -> Option<&'static str> {
    match name_of(class) {
        "ModuleToFunctionPassAdaptor" | "CGSCCToFunctionPassAdaptor" => Some("function"),
        "ModuleToPostOrderCGSCCPassAdaptor" => Some("cgscc"),
        "FunctionToLoopPassAdaptor" => Some("loop"),
        "DevirtSCCRepeatedPass" => Some("devirt"),
        "CoroConditionalWrapper" => Some("coro-cond"),
        "RepeatedPass" => Some("repeat"),
        "RequireAnalysisPass" => Some("require"),
        "InvalidateAnalysisPass" => Some("invalidate"),
        _ => None,
    }
}

/// The first of `parent`'s children with this name, from `cursor` on and then from the start, since a
/// list of passes runs again for each function or loop.
pub fn find(nodes: &[Node], parent: usize, cursor: usize, name: &str) -> Option<usize> {
    let children = &nodes[parent].children;
    (cursor..children.len()).chain(0..cursor).find(|&position| {
        let printed = name_of(&nodes[children[position]].text);
        printed == name || (name == "loop" && printed == "loop-mssa")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_next_pass_of_a_name() {
        let nodes = parse("a,function<x,y>(cfg<1>,loop-mssa(licm),cfg<2>),b");
        let function = nodes[0].children[1];
        assert_eq!(nodes[function].text, "function<x,y>");
        let text =
            |cursor, name| find(&nodes, function, cursor, name).map(|at| &*nodes[nodes[function].children[at]].text);
        assert_eq!(text(0, "cfg"), Some("cfg<1>"));
        assert_eq!(text(1, "cfg"), Some("cfg<2>"));
        assert_eq!(text(3, "cfg"), Some("cfg<1>"));
        assert_eq!(text(0, "loop"), Some("loop-mssa"));
        assert_eq!(text(0, "b"), None);
    }
}

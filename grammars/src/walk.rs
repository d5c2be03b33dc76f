//! Visiting neutral nodes.

use crate::tree::*;

impl Node {
    /// Whether this is [`Kind::Nothing`].
    pub fn is_nothing(&self) -> bool {
        matches!(self.kind, Kind::Nothing)
    }

    /// The name, if this is a bare one.
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The text, if this is a string literal.
    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(Literal::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// The last name of `a`, `a.b` or `a.b()`.
    pub fn last_name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) | Kind::Member { name, .. } => Some(name),
            Kind::Call(call) => call.callee.last_name(),
            _ => None,
        }
    }

    /// The statements of a block, or else the node itself.
    pub fn statements(&self) -> &[Node] {
        match &self.kind {
            Kind::Block { statements, .. } => statements,
            _ => std::slice::from_ref(self),
        }
    }

    /// Visits the children that are code. Declared types are not.
    pub fn each_child<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        match &self.kind {
            Kind::Nothing
            | Kind::Literal(_)
            | Kind::Name(_)
            | Kind::This
            | Kind::Super
            | Kind::Module(_)
            | Kind::Jump
            | Kind::Label
            | Kind::StaticCheck
            | Kind::StatedType => {}
            Kind::Template { parts: nodes, .. }
            | Kind::Operator { operands: nodes, .. }
            | Kind::Block { statements: nodes, .. }
            | Kind::Group(nodes)
            | Kind::Opaque(nodes)
            | Kind::Unreadable(nodes) => nodes.iter().for_each(visit),
            Kind::ImportAll(node)
            | Kind::Member { object: node, .. }
            | Kind::Defer(node)
            | Kind::Spawn(node)
            | Kind::Return(node)
            | Kind::Throw(node)
            | Kind::Assert(node)
            | Kind::Propagate(node)
            | Kind::Yield(node)
            | Kind::Await(node) => visit(node),
            Kind::Call(call) => {
                visit(&call.callee);
                call.arguments.iter().for_each(|argument| visit(&argument.value));
            }
            Kind::Collection(items) => items.iter().for_each(|item| visit(&item.value)),
            Kind::Binding(binding) => visit(&binding.value),
            Kind::Store { place: first, value: second }
            | Kind::With { manager: first, body: second, .. } => {
                visit(first);
                visit(second);
            }
            Kind::Branch { condition, then, otherwise } => {
                [condition, then, otherwise].into_iter().for_each(|node| visit(node));
            }
            Kind::Switch { subject, arms } => [&**subject].into_iter().chain(arms).for_each(visit),
            Kind::Loop(each) => {
                [&each.source, &each.condition, &each.body].into_iter().for_each(visit);
            }
            Kind::Try(attempt) => {
                visit(&attempt.body);
                attempt.handlers.iter().for_each(|handler| visit(&handler.body));
                visit(&attempt.otherwise);
                visit(&attempt.finally);
            }
            Kind::Function(function) => {
                function.attributes.iter().chain([&function.body]).for_each(visit);
            }
            Kind::Class(class) => {
                class.attributes.iter().chain(&class.bases).chain(&class.body).for_each(visit);
            }
        }
    }

    /// Whether this node or any node inside it satisfies `wanted`.
    pub fn any(&self, wanted: &mut impl FnMut(&Node) -> bool) -> bool {
        let mut found = wanted(self);
        self.each_child(&mut |child| found = found || child.any(wanted));
        found
    }

    /// Whether the bare name `name` is used anywhere inside.
    pub fn mentions(&self, name: &str) -> bool {
        self.any(&mut |node| node.as_name() == Some(name))
    }
}

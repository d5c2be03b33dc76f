//! Shorthand with which the front ends build neutral nodes.

use crate::tree::*;

impl Kind {
    pub(crate) fn at(self, span: Span) -> Node {
        Node { kind: self, span }
    }

    pub(crate) fn text(text: impl Into<Text>) -> Kind {
        Kind::Literal(Literal::Text(text.into()))
    }

    /// Reads a number in any common notation; one that cannot be read stays a literal.
    pub(crate) fn number(written: &str) -> Kind {
        let digits: Text = written.chars().filter(|digit| *digit != '_').collect();
        let is_octal = digits.len() > 1 && digits.starts_with('0') && !digits.contains('.');
        // Past this length two different integers could round to the same value.
        let value = digits.parse().ok().filter(|_| digits.len() < 16 && !is_octal);
        Kind::Literal(value.map_or(Literal::Other, Literal::Number))
    }

    pub(crate) fn member(object: Node, name: impl Into<Text>) -> Kind {
        Kind::member_after(".", object, name)
    }

    /// A member that follows `separator`, which may be `?.`.
    pub(crate) fn member_after(separator: &str, object: Node, name: impl Into<Text>) -> Kind {
        let skips_null = separator.starts_with("?.");
        Kind::Member { object: Box::new(object), name: name.into(), skips_null }
    }

    pub(crate) fn call(callee: Node, arguments: Vec<Argument>, style: CallStyle) -> Kind {
        Kind::Call(Box::new(Call { callee, arguments, style, has_type_arguments: false }))
    }

    pub(crate) fn operator(operator: Operator, operands: Vec<Node>) -> Kind {
        Kind::Operator { operator, operands }
    }

    pub(crate) fn declare(targets: Vec<Target>, value: Node) -> Kind {
        Kind::field(Vec::new(), targets, value)
    }

    /// A declaration that may have annotations.
    pub(crate) fn field(attributes: Vec<Node>, targets: Vec<Target>, value: Node) -> Kind {
        Kind::Binding(Box::new(Binding { targets, value, declares: true, attributes }))
    }

    pub(crate) fn assign(targets: Vec<Target>, value: Node) -> Kind {
        Kind::Binding(Box::new(Binding { targets, value, ..Binding::default() }))
    }

    /// An assignment to a name or to any other place.
    pub(crate) fn store(place: Node, value: Node) -> Kind {
        match place.as_name() {
            Some(name) => Kind::assign(vec![Target::whole(name)], value),
            None => Kind::Store { place: Box::new(place), value: Box::new(value) },
        }
    }

    /// `place += …`, `place++` and the like, whose result is never a known value.
    pub(crate) fn update(place: Node, change: Node) -> Kind {
        let span = place.span;
        Kind::store(place, Kind::Opaque(vec![change]).at(span))
    }

    pub(crate) fn block(statements: Vec<Node>) -> Kind {
        Kind::Block { statements, yields: false }
    }

    /// A block whose value is its last statement's.
    pub(crate) fn yielding(statements: Vec<Node>) -> Kind {
        Kind::Block { statements, yields: true }
    }

    pub(crate) fn branch(condition: Node, then: Node, otherwise: Node) -> Kind {
        Kind::Branch {
            condition: Box::new(condition),
            then: Box::new(then),
            otherwise: Box::new(otherwise),
        }
    }

    /// A `switch` or `match`, from the pattern and the body of each arm.
    pub(crate) fn switch(subject: Node, arms: impl Iterator<Item = (Node, Node)>) -> Kind {
        let arms = arms.map(|(pattern, body)| {
            let span = body.span;
            let condition = Kind::Opaque(vec![pattern]).at(span);
            Kind::branch(condition, body, Node::default()).at(span)
        });
        Kind::Switch { subject: Box::new(subject), arms: arms.collect() }
    }

    pub(crate) fn for_each(targets: Vec<Target>, source: Node, body: Node) -> Kind {
        Kind::Loop(Box::new(Loop { targets, source, condition: Node::default(), body }))
    }

    pub(crate) fn repeat_while(condition: Node, body: Node) -> Kind {
        Kind::Loop(Box::new(Loop { targets: Vec::new(), source: Node::default(), condition, body }))
    }

    pub(crate) fn function(function: Function) -> Kind {
        Kind::Function(Box::new(function))
    }

    pub(crate) fn class(class: Class) -> Kind {
        Kind::Class(Box::new(class))
    }

    /// Binds `name` to a module, or to the `member` of one.
    pub(crate) fn import(name: &str, module: &str, member: Option<&str>, span: Span) -> Kind {
        let module = Kind::Module(module.into()).at(span);
        let value = match member {
            Some(member) => Kind::member(module, member).at(span),
            None => module,
        };
        Kind::declare(vec![Target::whole(name)], value)
    }

    pub(crate) fn import_all(module: &str, span: Span) -> Kind {
        Kind::ImportAll(Box::new(Kind::Module(module.into()).at(span)))
    }
}

impl Operator {
    /// Whether it only asks how its operands compare.
    pub fn only_compares(self) -> bool {
        use Operator::*;
        matches!(
            self,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | And | Or | Not
        )
    }

    /// The meaning that a symbol has in most languages.
    pub(crate) fn from_symbol(symbol: &str) -> Operator {
        match symbol {
            "==" | "===" | "is" => Operator::Equal,
            "!=" | "!==" | "<>" | "is not" => Operator::NotEqual,
            "<" => Operator::Less,
            "<=" => Operator::LessOrEqual,
            ">" => Operator::Greater,
            ">=" => Operator::GreaterOrEqual,
            "in" | "not in" | "instanceof" => Operator::Test,
            "&&" | "and" => Operator::And,
            "||" | "or" => Operator::Or,
            "!" | "not" => Operator::Not,
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            _ => Operator::Other,
        }
    }
}

impl Target {
    pub(crate) fn whole(name: &str) -> Target {
        Target::part(name, Part::Whole)
    }

    pub(crate) fn part(name: &str, part: Part) -> Target {
        Target { name: name.into(), part, declared_type: None }
    }

    pub(crate) fn typed(name: &str, declared_type: Option<Node>) -> Target {
        Target { declared_type, ..Target::whole(name) }
    }
}

impl Argument {
    pub(crate) fn labelled(label: impl Into<Text>, value: Node) -> Argument {
        Argument { label: Some(label.into()), value }
    }
}

impl From<Node> for Argument {
    fn from(value: Node) -> Argument {
        Argument { label: None, value }
    }
}

//! Kernel source as parsed. An `at` is a byte offset, for messages.

use num_bigint::BigUint;

pub enum Item {
    Record { name: String, fields: Vec<(String, TypeName)> },
    Function(Function),
}

pub struct Function {
    pub at: usize,
    pub name: String,
    pub parameters: Vec<(String, TypeName)>,
    pub result_type: TypeName,
    pub bindings: Vec<(String, Expression)>,
    pub result: Expression,
}

#[derive(Clone, PartialEq)]
pub enum TypeName {
    Named(String),
    Tuple(Vec<TypeName>),
}

pub struct Expression {
    pub at: usize,
    pub form: Form,
}

pub enum Form {
    Name(String),
    /// `fr(5)`.
    Literal(String, BigUint),
    Call(String, Vec<Expression>),
    Record(String, Vec<(String, Expression)>),
    Tuple(Vec<Expression>),
    Field(Box<Expression>, String),
    Negate(Box<Expression>),
    Binary(Operator, Box<Expression>, Box<Expression>),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
}

//! Parameters, with the members of aggregates written out.

use rustc_hash::FxHashMap;

use super::element::Element;
use super::{MAX_BYTES, MAX_DEPTH, MAX_PARAMETERS, Reader, names};
use crate::{Alias, Parameter, ParameterId, Part, TypeId};

/// The paths of all parameters together, each of which is held several times.
const MAX_PATH_BYTES: usize = 128 << 20;

#[derive(Default)]
struct Found {
    parameters: Vec<Parameter>,
    /// The types that the parameter in hand is inside.
    within: Vec<TypeId>,
    /// Members repeat the texts of their types, so a small file could otherwise fill the memory.
    text_bytes: usize,
    path_bytes: usize,
    /// By type, what [`Reader::size`] has counted.
    sizes: Vec<Option<usize>>,
}

impl<'a> Reader<'a> {
    pub(super) fn parameters(&mut self, declared: &[Element<'a>]) -> Part<Vec<Parameter>> {
        let mut found = Found { sizes: vec![None; self.types.elements.len()], ..Found::default() };
        for &element in declared {
            self.parameter(element, None, &mut found)?;
        }
        let mut parameters = found.parameters;
        let mut uses = FxHashMap::<String, usize>::default();
        for parameter in &parameters {
            *uses.entry(parameter.name.clone()).or_default() += 1;
        }
        for (parameter, element) in parameters.iter_mut().zip(&self.parameters.elements) {
            parameter.unique = uses[&parameter.name] == 1;
            let condition = element.child("ParameterProperties").and_then(|it| it.child("ValidityCondition"));
            parameter.valid_when = condition.map(|condition| self.criteria(condition));
        }
        Ok(parameters)
    }

    fn parameter(&mut self, element: Element<'a>, parent: Option<ParameterId>, found: &mut Found) -> Part<()> {
        let id = ParameterId(found.parameters.len());
        let outer = parent.map(|parent| &found.parameters[parent.0]);
        let (name, path) = match outer {
            Some(outer) => (format!("{}.{}", outer.name, element.name()), format!("{}.{}", outer.path, element.name())),
            None => (element.name().to_owned(), names::path(element)),
        };
        if !self.parameters.define(path.clone(), element, &mut self.skipped) {
            return Ok(());
        }
        if parent.is_some() {
            // Before XTCE 1.2 a member is written like a step of a path.
            self.parameters.also(format!("{}{}", &path[..path.len() - name.len()], name.replace('.', "/")));
        }
        let mut ty = self.type_ref(element, if parent.is_some() { "typeRef" } else { "parameterTypeRef" });
        if found.within.len() >= MAX_DEPTH || ty.as_ref().is_ok_and(|ty| found.within.contains(ty)) {
            ty = Err(element.problem(format!("the type of `{name}` contains itself, or nests too deep")));
        }
        let lineage = ty.as_ref().ok().and_then(|ty| self.lineage(self.types.elements[ty.0]).ok()).unwrap_or_default();
        let source = element.child("ParameterProperties").and_then(|properties| properties.get("dataSource"));
        let alias = |alias: Element| {
            Some(Alias { namespace: alias.get("nameSpace").unwrap_or("").into(), name: alias.get("alias")?.into() })
        };
        let parameter = Parameter {
            name,
            path,
            unique: true,
            aliases: element.list("AliasSet").filter_map(alias).collect(),
            description: element.description(),
            ty: ty.clone(),
            members: Vec::new(),
            parent,
            source: outer.map(|outer| &*outer.source).or(source).unwrap_or("telemetered").to_owned(),
            initial: [element].iter().chain(&lineage).find_map(|it| it.get("initialValue")).map(str::to_owned),
            valid_when: None,
            line: element.line(),
        };
        let inherited = parameter.source.len() + parameter.initial.as_ref().map_or(0, String::len);
        found.text_bytes += element.node.range().len() + inherited;
        found.path_bytes += parameter.path.len();
        if id.0 + ty.as_ref().map_or(1, |&ty| self.size(ty, 0, &mut found.sizes)) > MAX_PARAMETERS {
            return Err(element.problem(format!("there are too many parameters: the most is {MAX_PARAMETERS}")));
        }
        if found.text_bytes > 2 * MAX_BYTES || found.path_bytes > MAX_PATH_BYTES {
            let (paths, texts) = (MAX_PATH_BYTES >> 20, MAX_BYTES >> 19);
            return Err(element.problem(format!(
                "written out, the parameters have more than {paths} MiB of paths or {texts} MiB of text"
            )));
        }
        found.parameters.push(parameter);
        if let Some(parent) = parent {
            found.parameters[parent.0].members.push(id);
        }
        if let Ok(ty) = ty {
            found.within.push(ty);
            for member in self.members(ty).into_iter().flat_map(Element::children) {
                self.parameter(member, Some(id), found)?;
            }
            found.within.pop();
        }
        Ok(())
    }

    /// At least how many parameters one of a type is written out as, so that too many are refused before they are made.
    fn size(&self, ty: TypeId, depth: usize, sizes: &mut [Option<usize>]) -> usize {
        if sizes[ty.0].is_none() && depth < MAX_DEPTH {
            // This is what a type that contains itself finds.
            sizes[ty.0] = Some(1);
            let members = self.members(ty).into_iter().flat_map(Element::children);
            let each = members.map(|it| self.type_ref(it, "typeRef").map_or(1, |ty| self.size(ty, depth + 1, sizes)));
            sizes[ty.0] = Some(each.sum::<usize>().min(MAX_PARAMETERS) + 1);
        }
        sizes[ty.0].unwrap_or(1)
    }

    /// The member list of an aggregate, or of the elements of an array.
    fn members(&self, mut ty: TypeId) -> Option<Element<'a>> {
        for _ in 0..MAX_DEPTH {
            let element = self.types.elements[ty.0];
            if element.tag() != "ArrayParameterType" {
                return self.lineage(element).ok()?.iter().find_map(|it| it.child("MemberList"));
            }
            ty = self.type_ref(element, "arrayTypeRef").ok()?;
        }
        None
    }
}

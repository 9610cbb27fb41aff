//! What each response does to the outputs.

use adp_board_file::Effect;
use adp_program::{Call, Program, Type};

use crate::Board;
use crate::misfit::{About, Misfit};

pub(crate) fn bind(program: &Program, board: &Board, misfits: &mut Vec<Misfit>) -> Vec<Vec<Vec<Effect>>> {
    let mut each = |monitor: usize, (response, call)| {
        effects(program, board, call).unwrap_or_else(|(message, help)| {
            if board.strict {
                misfits.push(Misfit { about: About::Call(monitor, response), message, help });
            }
            Vec::new()
        })
    };
    let monitors = program.monitors.iter().enumerate();
    monitors.map(|(index, it)| it.calls.iter().enumerate().map(|call| each(index, call)).collect()).collect()
}

fn effects(program: &Program, board: &Board, call: &Call) -> Result<Vec<Effect>, (String, String)> {
    let (adp_program::Action { name, id, parameters }, file) = (&program.actions[call.action as usize], &board.file);
    let Some(action) = file.actions.iter().find(|it| it.name == *name) else {
        let names: Vec<_> = file.actions.iter().map(|it| format!("`{}`", it.name)).collect();
        let others = if names.is_empty() { String::new() } else { format!(", or use one of {}", names.join(", ")) };
        let help = format!("add an `[[action]]` to its file{others}");
        return Err((format!("the board `{}` has no action `{name}`", file.name), help));
    };
    if action.id != *id {
        let message = format!("on the board `{}`, `{name}` has the id {}, not {id}", file.name, action.id);
        return Err((message, format!("declare it with `id {}`", action.id)));
    }
    let whole = parameters.iter().zip(&call.args).map(|(ty, arg)| match ty {
        Type::Int => arg.as_int(),
        _ => Some(arg.as_real() as i64).filter(|&whole| whole as f64 == arg.as_real()),
    });
    let args: Option<Vec<_>> = whole.collect();
    let effects: Vec<_> =
        action.drives.iter().filter(|it| it.args.is_none() || it.args == args).map(|it| it.effect).collect();
    if effects.is_empty() && !action.drives.is_empty() {
        let wired: Vec<_> = action.drives.iter().flat_map(|it| &it.args).map(|args| format!("{args:?}")).collect();
        let message = format!("`{}` would drive nothing on the board `{}`", program.call_text(call), file.name);
        return Err((message, format!("its `drives` are for the arguments {}", wired.join(", "))));
    }
    Ok(effects)
}

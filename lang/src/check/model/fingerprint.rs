//! A checksum of what a model is fitted for. Layout, comments and the names of signals do not count; what they mean does.
//!
//! Lock files hold it, so a change here, or in how an expression is lowered, makes users fit their models again.

use adp_embedded::op::Class;
use adp_embedded::{NodeId, Op};
use rustc_hash::FxHashMap;

use crate::check::Checker;
use crate::model::Tap;
use crate::policy::Type;

static CRC: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::CRC_64_XZ);

impl Checker<'_> {
    pub(super) fn fingerprint(&mut self, recipe: &impl std::fmt::Debug, roots: &[NodeId]) -> u64 {
        let mut sums = FxHashMap::<NodeId, u64>::default();
        for id in self.graph.under(roots) {
            let (node, mut digest) = (self.graph.nodes[id as usize], CRC.digest());
            let own = match (node.op.info().class, node.op) {
                (Class::Input, _) => {
                    let channel = &self.policy.channels[node.count as usize];
                    let unit = if let Type::Real(unit) = &channel.ty { unit.to_string() } else { String::new() };
                    format!("{} {unit} {}", channel.name, node.imm)
                }
                (_, Op::Model) => {
                    let mut words = self.policy.networks[node.imm as usize].words.clone();
                    adp_embedded::model::network::inputs_mut(&mut words).fill(0);
                    words.iter().for_each(|word| digest.update(&word.to_le_bytes()));
                    match self.policy.networks[node.imm as usize].tap {
                        Some(Tap::Runs(graph)) => {
                            digest.update(&self.policy.graphs[graph as usize].encoded);
                            String::new()
                        }
                        Some(Tap::Reads { result, .. }) => result.to_string(),
                        None => String::new(),
                    }
                }
                _ => format!("{} {}", node.imm, node.count),
            };
            digest.update(format!("{} {own}", node.op as u8).as_bytes());
            node.operands().iter().for_each(|operand| digest.update(&sums[operand].to_le_bytes()));
            sums.insert(id, digest.finalize());
        }
        let roots: Vec<_> = roots.iter().map(|root| sums[root]).collect();
        CRC.checksum(format!("{recipe:?} {roots:?}").as_bytes())
    }
}

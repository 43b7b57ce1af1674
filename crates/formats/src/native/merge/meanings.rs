//! What the definitions of an image stand for in the profile. Each text is decoded once for all images.

use foldhash::HashMap;
use rsinst_model::{Definition, Metric, MetricId, Profile, RegionId, Statistic, ValueType};

use super::frames::{FrameId, Frames, Step, cuda};
use crate::native::image::{Image, LocalDefinition};
use crate::native::layout::{Fault, corrupt};

const MODULE_MARKER: &[u8] = b"@rsinst1|module|";

/// What a definition turned out to be.
#[derive(Clone, Copy)]
pub enum Meaning {
    Region(RegionId),
    Metric(MetricId, ValueType),
    Frame(FrameId),
    /// A build or a module.
    Description,
}

#[derive(Default)]
pub struct Meanings(HashMap<Box<[u8]>, Meaning>);

impl Meanings {
    /// One for each of the image's definitions. New ones are added to the profile or the frames.
    pub fn of(
        &mut self,
        image: &Image,
        profile: &mut Profile,
        frames: &mut Frames,
    ) -> Result<Vec<Meaning>, Fault> {
        let text = |definition: &LocalDefinition| &image.texts[definition.text.clone()];
        let mut meaning = |definition: &LocalDefinition| {
            if let Some(&known) = self.0.get(text(definition)) {
                return Ok(known);
            }
            let decoded = Definition::decode(text(definition))
                .map_err(|_| corrupt("an unreadable region", definition.offset))?;
            let meaning = define(decoded, profile, frames);
            self.0.insert(text(definition).into(), meaning);
            Ok(meaning)
        };
        // Frames refer to modules, which may follow them.
        let definitions = image.definitions.iter();
        for module in definitions.filter(|d| text(d).starts_with(MODULE_MARKER)) {
            meaning(module)?;
        }
        image.definitions.iter().map(meaning).collect()
    }
}

fn define(definition: Definition, profile: &mut Profile, frames: &mut Frames) -> Meaning {
    match definition {
        Definition::Region(record) => {
            let mut region = record.into();
            cuda::name_kernel(&mut region);
            let id = profile.add_region(region);
            frames.note_probe(id, profile.region(id));
            Meaning::Region(id)
        }
        // Definitions with the same unique name are one metric, whatever their types.
        Definition::Metric(recorded) => {
            let id = profile.define_metric(Metric {
                name: recorded.name,
                unit: recorded.unit,
                integral: true,
                ..Metric::default()
            });
            profile.metrics[id.index()].integral &= recorded.value_type != ValueType::Double;
            Meaning::Metric(id, recorded.value_type)
        }
        Definition::Frame(frame) => Meaning::Frame(frames.define(frame)),
        Definition::Module(key, module) => {
            frames.symbols.add_module(key, module);
            Meaning::Description
        }
        Definition::Build(build) => {
            profile.run.builds.insert(build);
            Meaning::Description
        }
    }
}

pub fn steps_of_paths(image: &Image, meanings: &[Meaning]) -> Result<Vec<Step>, Fault> {
    let mut steps = Vec::with_capacity(image.paths.len());
    for path in &image.paths {
        let definition = path.definition as usize;
        steps.push(match meanings[definition] {
            Meaning::Region(region) => Step::Region(region),
            Meaning::Frame(frame) => Step::Frame(frame),
            _ => {
                let offset = image.definitions[definition].offset;
                return Err(corrupt("no region where a call path expects one", offset));
            }
        });
    }
    Ok(steps)
}

/// The image's values with their types applied, in the same order.
pub fn values(image: &Image, meanings: &[Meaning]) -> Result<Vec<Statistic>, Fault> {
    let typed = image.values.iter().map(|value| {
        let Meaning::Metric(metric, value_type) = meanings[value.definition] else {
            let offset = image.definitions[value.definition].offset;
            return Err(corrupt("no metric where a value expects one", offset));
        };
        let [sum, min, max] = value.sum_min_max.map(|bits| value_type.value_of(bits));
        Ok(Statistic {
            metric,
            count: value.count,
            sum,
            min,
            max,
        })
    });
    typed.collect()
}

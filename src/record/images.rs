//! A conversation's images, each in a file of its own. A later run of the conversation has a hard link to the same
//! file, so an image is on the disk once, and any run can be removed without harm to another.

use super::{Record, shared};
use crate::error::Result;
use crate::message::image::MAX_IMAGE_BYTES;
use crate::message::{Image, Message};
use crate::text::{fingerprint, read_bounded};
use crate::workspace::{Workspace, disk};
use std::path::Path;
use std::rc::Rc;

/// Made from a number, so that a journal which arrived with a clone cannot name a file of the user's.
fn file_name(image: &Image) -> String {
    format!("image-{:016x}", image.id)
}

impl Record {
    /// Comes before the journal's line, which must never name an image that is not there.
    pub fn save_images(&self, message: &Message) -> Result<()> {
        for image in &message.images {
            let name = file_name(image);
            if !self.folder.join(&name).exists() {
                let earlier_run = self.summary.continues.as_ref();
                let earlier_folder = earlier_run.map(|id| self.folder.with_file_name(id));
                shared::save_whole(&self.folder, earlier_folder.as_deref(), &name, &image.bytes)?;
            }
        }
        Ok(())
    }
}

/// Gives the images of a saved conversation their bytes. One that is lost does not cost the conversation.
pub fn load(folder: &Path, messages: &mut [Message], workspace: &Workspace) {
    for message in messages {
        for mut image in std::mem::take(&mut message.images) {
            let path = folder.join(file_name(&image));
            match disk::open_plain(&path).and_then(|file| read_bounded(file, MAX_IMAGE_BYTES)) {
                Ok(Some(bytes)) if fingerprint(&bytes) == image.id => {
                    image.bytes = Rc::new(bytes);
                    message.images.push(image);
                }
                _ => {
                    message.content += &image.note_of_absence();
                    workspace.notify(format!(
                        "{} is missing or damaged, so the conversation goes on without {}; give it again with --file",
                        path.display(),
                        image.name
                    ));
                }
            }
        }
    }
}

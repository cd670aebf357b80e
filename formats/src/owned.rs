//! Assets that own their bytes, so that a loader can return them, share them and replace them.

use std::sync::Arc;

use self_cell::self_cell;

use crate::error::Result;
use crate::{Clip, Outfit, Rig, Skin};

self_cell!(
    struct ClipCell {
        owner: Box<[u8]>,
        #[covariant]
        dependent: Clip,
    }
    impl {Debug}
);

self_cell!(
    struct SkinCell {
        owner: Box<[u8]>,
        #[covariant]
        dependent: Skin,
    }
    impl {Debug}
);

self_cell!(
    struct OutfitCell {
        owner: Vec<OwnedSkin>,
        #[covariant]
        dependent: Outfit,
    }
    impl {Debug}
);

/// A [`Clip`] with its bytes.
#[derive(Debug)]
pub struct OwnedClip(ClipCell);

impl OwnedClip {
    /// [`Clip::parse`].
    pub fn parse(bytes: impl Into<Box<[u8]>>, rig: &Rig) -> Result<Self> {
        ClipCell::try_new(bytes.into(), |bytes| Clip::parse(bytes, rig)).map(Self)
    }

    /// The clip, to play.
    #[inline]
    pub fn get(&self) -> &Clip<'_> {
        self.0.borrow_dependent()
    }

    /// [`Clip::set_loops`].
    pub fn set_loops(&mut self, loops: bool) {
        self.0.with_dependent_mut(|_, clip| clip.set_loops(loops));
    }
}

/// A [`Skin`] with its bytes. Clones share them, and count as the same skin in an [`OwnedOutfit`].
#[derive(Clone, Debug)]
pub struct OwnedSkin(Arc<SkinCell>);

impl OwnedSkin {
    /// [`Skin::parse`].
    pub fn parse(bytes: impl Into<Box<[u8]>>, rig: &Rig) -> Result<Self> {
        SkinCell::try_new(bytes.into(), |bytes| Skin::parse(bytes, rig)).map(|cell| Self(Arc::new(cell)))
    }

    /// The skin, to upload.
    #[inline]
    pub fn get(&self) -> &Skin<'_> {
        self.0.borrow_dependent()
    }
}

/// An [`Outfit`] that keeps its skins alive for as long as it wears them.
#[derive(Debug)]
pub struct OwnedOutfit(OutfitCell);

impl OwnedOutfit {
    /// An outfit with nothing in it yet.
    pub fn new(rig: &Rig) -> Self {
        Self(OutfitCell::new(Vec::new(), |_| Outfit::new(rig)))
    }

    /// [`Outfit::put_on`].
    pub fn put_on(&mut self, skin: &OwnedSkin) -> Result<()> {
        self.get().rig().require(skin.get().rig())?;
        if self.get().part(skin.get()).is_none() {
            self.wear([self.skins(), std::slice::from_ref(skin)].concat());
        }
        Ok(())
    }

    /// [`Outfit::take_off`].
    pub fn take_off(&mut self, skin: &OwnedSkin) -> bool {
        let is_worn = self.get().part(skin.get()).is_some();
        if is_worn {
            self.wear(self.skins().iter().filter(|other| !other.get().is(skin.get())).cloned().collect());
        }
        is_worn
    }

    /// What is worn, in the order of [`Outfit::parts`].
    pub fn skins(&self) -> &[OwnedSkin] {
        self.0.borrow_owner()
    }

    /// The outfit, to draw.
    #[inline]
    pub fn get(&self) -> &Outfit<'_> {
        self.0.borrow_dependent()
    }

    /// The outfit, to move: `outfit.with_mut(|it| it.update(&joint_to_model))`. Change its parts with
    /// [`put_on`](Self::put_on) and [`take_off`](Self::take_off) here, and not there.
    #[inline]
    pub fn with_mut<T>(&mut self, change: impl FnOnce(&mut Outfit<'_>) -> T) -> T {
        self.0.with_dependent_mut(|_, outfit| change(outfit))
    }

    fn wear(&mut self, skins: Vec<OwnedSkin>) {
        let before = self.get();
        let number = |skin: &OwnedSkin| before.parts().iter().position(|part| part.skin().is(skin.get()));
        self.0 = OutfitCell::new(skins, |skins| before.with_skins(skins.iter().map(|it| (it.get(), number(it)))));
    }
}

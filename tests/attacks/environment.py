from huggingface_hub import constants


def without_nltk_downloads(folder):
    """Environment variables under which TextAttack imports without fetching anything from NLTK."""
    stopwords = folder / "nltk" / "corpora" / "stopwords"
    stopwords.mkdir(parents=True)
    (stopwords / "english").write_text("a\nand\nis\nthe\n")
    (folder / "post_install_check_3").touch()
    # TextAttack moves HF_HOME to its own cache folder, which would fetch the models again.
    return {"NLTK_DATA": str(folder / "nltk"), "TA_CACHE_DIR": str(folder), "HF_HUB_CACHE": constants.HF_HUB_CACHE}

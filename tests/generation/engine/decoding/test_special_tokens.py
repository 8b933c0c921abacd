"""A prompt starts, and a text ends, with the tokens that the model's makers chose."""

import shutil

import pytest
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    GenerationConfig,
)

from generation.engine.decoding.search import search
from generation.engine.decoding.seq2seq import Seq2SeqDecoder
from generation.systems.subevent_writer.baselines import REQUEST, load_zero_shot
from generation.systems.subevent_writer.options import ZeroShotSettings

T5 = "google-t5/t5-small"
TITLE = "How to nap?"
TEMPLATE = "{{ bos_token }}User: {{ messages[0].content }}\nAssistant:"


@pytest.fixture
def chat_model(tiny, tmp_path):
    """As in Llama 3 and Gemma, both the tokenizer and the template start a text with BOS."""
    shutil.copytree(tiny("llama"), tmp_path, dirs_exist_ok=True)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path, add_bos_token=True)
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path).encode("a")[0] == tokenizer.bos_token_id
    return tmp_path


def our_answer(folder):
    generate = load_zero_shot({}, ZeroShotSettings(model=str(folder), max_tokens=8))
    return generate([TITLE], 0)[0].trace["answer"]


def tokens_of_transformers(folder):
    turn = [{"role": "user", "content": REQUEST.format(TITLE)}]
    prompt = AutoTokenizer.from_pretrained(folder).apply_chat_template(
        turn, add_generation_prompt=True, return_tensors="pt"
    )
    whole = AutoModelForCausalLM.from_pretrained(folder).generate(**prompt, max_new_tokens=8)
    return whole[0, prompt["input_ids"].shape[1] :].tolist()


def end_also_at(folder, token):
    config = GenerationConfig.from_pretrained(folder)
    config.eos_token_id = [config.eos_token_id, token]
    config.save_pretrained(folder)


def test_a_chat_prompt_has_one_bos_token(chat_model):
    expected = AutoTokenizer.from_pretrained(chat_model).decode(tokens_of_transformers(chat_model))
    assert our_answer(chat_model) == expected.strip()


def test_an_answer_stops_before_any_end_token_of_the_generation_config(chat_model):
    tokens = tokens_of_transformers(chat_model)
    end_also_at(chat_model, tokens[3])
    assert tokens_of_transformers(chat_model) == tokens[:4]
    expected = AutoTokenizer.from_pretrained(chat_model).decode(tokens[:3])
    assert our_answer(chat_model) == expected.strip()


def test_so_does_the_text_of_an_encoder_and_decoder(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(T5)
    tokenizer.save_pretrained(tmp_path)
    AutoModelForSeq2SeqLM.from_pretrained(T5).save_pretrained(tmp_path)
    end_also_at(tmp_path, tokenizer.convert_tokens_to_ids("▁ist"))
    decoder = Seq2SeqDecoder(tmp_path, 32, masked=False)
    first = decoder.start(["translate English to German: The house is small."])
    ((best,),) = search(decoder, first, width=1, max_tokens=8)
    assert decoder.text(best.tokens) == "Das Haus"
